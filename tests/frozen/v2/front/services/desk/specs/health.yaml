tools: {ping: {description: Ping.}}
