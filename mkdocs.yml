site_name: Limette
site_description: Explain one prediction or a whole model with LIME, and say how far to trust the answer.
# Plain file names, so that the built site also opens from a folder.
use_directory_urls: false

nav:
  - Tour: index.md
  - Quick starts:
      - 日本語: quickstart-ja.md
      - 한국어: quickstart-ko.md
      - Moving from lime: migration.md
  - Results:
      - reports.md
      - whole-model.md
      - weights.md
      - What-ifs and rules: what-if.md
      - shapley.md
  - Data:
      - tables.md
      - text.md
      - Several texts: pairs.md
      - images.md
      - series.md
  - Models:
      - models.md
      - exact.md
      - neural.md
      - prompts.md
  - Running:
      - slow.md
      - remote.md
      - data-sets.md
      - command-line.md
  - Background:
      - method.md
      - limits.md
      - estimator.md
      - benchmarks.md
  - Look-up:
      - reference.md
      - file-format.md
      - code.md

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, toc.integrate]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: teal
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: teal

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            docstring_section_style: list

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
