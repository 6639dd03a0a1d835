from corrections.conftest import train  # noqa: F401
from reports.browser import browser, open_page, tabs  # noqa: F401
