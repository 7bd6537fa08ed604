image: registry.example.com/shop:1
