size: 1Gi
ha: false
