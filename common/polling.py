"""A view that is long-polled answers at once, and may ask the server to try again for a while.

The waiting is done by `watchdesk.wsgi`, so that it holds no database connection.
"""

KEEP_WAITING = "X-Keep-Waiting"
LONGEST_WAIT = 60
