"""The toolbake compiler. Only its command is public."""
