"""What must hold on every host, in every language and through every interface."""
