import limette


def soggy(texts):
    return [float("soggy" in text and "chips" in text) for text in texts]


def test_the_kernel_flag_gives_shapley_values(run):
    form = run.json("explain", run.give(soggy), "--text", "soggy old chips", "--kernel", "shapley")
    assert (
        form == limette.TextExplainer(soggy, kernel="shapley").explain("soggy old chips").to_dict()
    )
