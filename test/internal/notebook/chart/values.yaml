title: untitled
# The volume stays when the application is deleted.
keepVolume: false
