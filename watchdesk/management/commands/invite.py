from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from accounts import services
from accounts.models import User
from watchdesk.management.base import DeskCommand, named


class Command(DeskCommand):
    help = "Print a one-time link with which a user sets a password. It lasts three days."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="make them an administrator")
        parser.add_argument("--reset-second-factor", action="store_true", help="if theirs is lost")
        parser.add_argument("--port", type=int, default=8000, help="if no public URL is set")

    def handle(self, *args: Any, name: str, admin: bool, port: int, **options: Any) -> None:
        if options["reset_second_factor"]:
            services.reset_second_factor(named(User, name))
        path = services.invite(named(User, name), admin=admin)
        self.stdout.write((settings.PUBLIC_URL or f"http://127.0.0.1:{port}") + path)
