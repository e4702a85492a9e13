apiVersion: v2
name: tenant
description: A namespace with a quota, network isolation and a Pod Security level
version: 1.0.0
