apiVersion: v2
name: web
description: A web server, for the recipes that use Helm
version: 0.1.0
