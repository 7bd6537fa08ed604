# Lets an overlay's "images" reach the library's image parameter.
images:
  - kind: ClusterWorkflowTemplate
    path: spec/templates[]/inputs/parameters[]/default
