"""The speed suite: whole studies, single methods beside their peers, and large inputs."""
