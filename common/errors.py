"""Refusals. Each message names the cause, and a page, the API or a command shows it as it is."""


class Refusal(Exception):
    status = 400


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class TooOften(Refusal):
    status = 429
