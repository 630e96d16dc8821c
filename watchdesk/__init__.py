"""The wiring: settings, URLs, the Celery app, the command, the config file and the demo."""
