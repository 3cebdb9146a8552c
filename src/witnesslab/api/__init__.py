"""Jobs that span the layers below; the public functions behind the commands."""
