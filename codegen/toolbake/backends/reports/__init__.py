"""The committed reports, which list what each target changes."""
