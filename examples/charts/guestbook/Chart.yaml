apiVersion: v2
name: guestbook
description: A small web application with a disk and a password
version: 1.0.0
