"""Darwin turns what AI agents keep getting wrong into skills that are shown to help."""
