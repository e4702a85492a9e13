apiVersion: v2
name: site
description: A web server that is sold by plan, for docs/estimates.md
version: 1.0.0
