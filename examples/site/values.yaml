plan: S
