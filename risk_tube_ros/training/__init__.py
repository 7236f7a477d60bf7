"""Training and export. Nothing else imports torch."""
