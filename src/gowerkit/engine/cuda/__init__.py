"""The engine on an NVIDIA GPU. Nothing here is imported unless a call asks for that device."""
