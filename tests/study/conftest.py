from reports.browser import browser, open_page, tabs  # noqa: F401
