//! Forward proxies, compared with kubectl on when one is used, and servers behind a gateway.

use serde_json::json;

use crate::faults::start_proxy;
use crate::support::manifests::{Edit, config};
use crate::support::{Bench, CLUSTER, Invocation};

#[test]
fn the_proxy_is_chosen_as_kubectl_chooses_it() {
    let bench = Bench::new();
    let tunnel = CLUSTER.start_tunnel().unwrap();
    bench.create(&config("a", json!({})));
    let local = CLUSTER.kubeconfig_for(json!({"token": bench.token(&["configmaps"])}));
    // This address leads to loopback too, but is not exempt from proxies. The certificate is not for it.
    let server = local["clusters"][0]["cluster"]["server"].as_str().unwrap().replace("127.0.0.1", "0.0.0.0");
    let remote = local.clone().with("clusters/0/cluster/server", server);
    let remote = remote.with("clusters/0/cluster/tls-server-name", "127.0.0.1");
    let address = tunnel.address();
    let url = format!("http://{}", tunnel.address());
    let with_url = remote.clone().with("clusters/0/cluster/proxy-url", url.as_str());
    for (kubeconfig, environment, is_used) in [
        (&remote, vec![], false),
        (&remote, vec![("HTTPS_PROXY", &*url)], true),
        (&remote, vec![("https_proxy", &address)], true),
        (&remote, vec![("HTTP_PROXY", &url)], false),
        (&local, vec![("HTTPS_PROXY", &url)], false),
        (&remote, vec![("HTTPS_PROXY", &url), ("NO_PROXY", "<local>, a b,0.0.0.0/8")], false),
        (&remote, vec![("HTTPS_PROXY", &url), ("no_proxy", "*")], false),
        (&remote, vec![("HTTPS_PROXY", &url), ("NO_PROXY", ".test,0.0.0.0:1")], true),
        (&with_url, vec![("HTTPS_PROXY", "http://127.0.0.1:1"), ("NO_PROXY", "*")], true),
    ] {
        let file = bench.file("kubeconfig", kubeconfig);
        for mut command in [CLUSTER.kubectl(), bench.kubesettle("")] {
            command.args(["wait", "cm/a", "--for=create", "-n", &bench.namespace]);
            Invocation::start(command.env("KUBECONFIG", &file).envs(environment.clone())).exits(0);
            assert_eq!(!tunnel.take_requests().is_empty(), is_used, "{command:?}");
        }
    }
}

#[test]
fn a_proxys_password_is_sent_to_it_and_never_shown() {
    let bench = Bench::new();
    let tunnel = CLUSTER.start_tunnel().unwrap();
    let run = |address: &str| {
        let mut command = bench.kubesettle("wait ns/default -s https://0.0.0.0:1 --tls-server-name 127.0.0.1");
        Invocation::start(command.env("HTTPS_PROXY", format!("http://me:hunter2@{address}")))
    };
    run(&tunnel.address()).exits(0);
    assert!(tunnel.take_requests()[0].contains("Basic bWU6aHVudGVyMg=="));
    assert!(!run("127.0.0.1:1").exits(4).error_has("through the proxy 127.0.0.1:1").stderr.contains("hunter2"));
}

#[test]
fn a_server_can_be_below_a_path_and_the_wrong_path_is_no_empty_cluster() {
    let bench = Bench::new();
    let (proxy, _) = start_proxy();
    let settings = config("a", json!({}));
    bench.apply_with(&format!("-s {}/", proxy.server()), &[&settings]).exits(0);
    let wrong = proxy.server().replace("local", "other");
    for words in ["wait --for=delete cm/a", "delete -f app.yaml", "apply -f app.yaml"] {
        bench
            .run(&format!("{words} -s {wrong}"))
            .exits(4)
            .error_has(&wrong)
            .error_has("something other than the API server");
    }
    bench.run(&format!("delete -f app.yaml -s {}", proxy.server())).exits(0);
    assert!(!bench.exists(&settings));
}
