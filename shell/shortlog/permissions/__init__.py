"""What the permission policy needs from the machine."""
