# Pages are also opened outside views/.
from tests.slow.views.conftest import (  # noqa: F401
    browser,
    driver,
    firefox,
    show,
    show_in_each,
    violations,
)
