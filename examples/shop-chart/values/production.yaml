release: "1"
