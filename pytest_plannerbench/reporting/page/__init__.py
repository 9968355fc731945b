"""`index.html`: the whole report as one file that works offline.

`document` fills the template, `run_data` gives what the page sorts and filters, and `run_details` what it shows of
a single run. The page's own program is in `scripts/`, where `main.js` lists the screens.
"""

from pytest_plannerbench.reporting.page.document import page

__all__ = ["page"]
