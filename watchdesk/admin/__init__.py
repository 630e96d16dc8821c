"""The administrator's pages. They are made from the config's schema, and change it by `apply`."""
