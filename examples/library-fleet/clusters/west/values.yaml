libraryOnly: true
image: registry.example.com/syncdag:v1
