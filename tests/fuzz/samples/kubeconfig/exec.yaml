current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: "https://[::1]:6443", proxy-url: "socks5://127.0.0.1:1080"}}]
users:
  - name: a
    user:
      exec:
        apiVersion: client.authentication.k8s.io/v1
        command: login
        args: [now]
        env: [{name: A, value: b}]
        interactiveMode: Never
        provideClusterInfo: true
