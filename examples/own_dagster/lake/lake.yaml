key_prefix: lung
