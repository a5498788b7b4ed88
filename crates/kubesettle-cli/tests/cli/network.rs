//! What kubesettle asks of servers other than the cluster: `-f URL`, and Zarf's network waits.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::support::manifests::config;
use crate::support::{Bench, CLUSTER, Invocation};

/// A web server that gives these answers in turn, and then the last for ever. It passes on the head of each request.
fn serve(answers: &[String]) -> (SocketAddr, Receiver<String>) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let answers = answers.to_vec();
    let (heads, received) = channel();
    std::thread::spawn(move || {
        for (index, connection) in server.incoming().enumerate() {
            let mut connection = connection.unwrap();
            let lines = BufReader::new(&connection).lines().map_while(Result::ok);
            let _ = heads.send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
            let _ = connection.write_all(answers[index.min(answers.len() - 1)].as_bytes());
        }
    });
    (address, received)
}

fn answer(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn redirect(location: &str) -> String {
    answer(&format!("302 Found\r\nLocation: {location}"), "")
}

fn manifest() -> String {
    answer("200 OK", &config("fetched", json!({})).to_string())
}

impl Bench<'_> {
    fn package_waiting_for(&self, network: Value, seconds: u32) {
        let actions = json!({"onDeploy": {"after": [{"wait": {"network": network}, "maxTotalSeconds": seconds}]}});
        let variables = json!([{"name": "KEY", "default": "path-secret", "sensitive": true}]);
        let components = json!([{"name": "web", "actions": actions}]);
        self.file("zarf.yaml", json!({"kind": "ZarfPackageConfig", "variables": variables, "components": components}));
    }
}

#[test]
fn a_download_follows_redirects_and_gives_its_login_only_to_its_own_server() {
    let bench = Bench::new();
    let (other, other_heads) = serve(&[manifest()]);
    let (own, own_heads) = serve(&[redirect("../b.yaml"), redirect(&format!("http://{other}/c.yaml"))]);
    let printed = bench.run(&format!("apply -f http://me:p%40ss@{own}/x/a.yaml?token=t0ken -o json")).exits(0);
    assert!(printed.stdout.contains(&format!("\"http://{own}/x/a.yaml\"")), "{}", printed.stdout);
    for target in ["/x/a.yaml?token=t0ken", "/b.yaml"] {
        // That is `me:p@ss` in base64.
        let head = own_heads.recv().unwrap();
        let login = "authorization: Basic bWU6cEBzcw==";
        assert!(head.starts_with(&format!("GET {target} HTTP/1.1")) && head.contains(login), "{head}");
    }
    assert!(!other_heads.recv().unwrap().contains("authorization"));
}

#[test]
fn a_download_that_fails_says_why_and_shows_no_password_or_token() {
    let bench = Bench::new();
    for (answer, cause) in [
        (answer("403 Forbidden", ""), "the server answers 403 Forbidden"),
        (redirect("/again?token=t0ken"), "its redirects do not end"),
        (redirect("ftp://127.0.0.1/a"), "neither http nor https"),
        // What has arrived is a valid manifest, but not the whole.
        (manifest().replace("Content-Length: ", "Content-Length: 1"), "end of file"),
    ] {
        let (server, _) = serve(&[answer]);
        let printed = bench.run(&format!("apply -f http://me:s3cret@{server}/a.yaml?token=t0ken")).exits(2);
        let stderr = printed.error_has(&format!("cannot download http://{server}/a.yaml: ")).error_has(cause).stderr;
        assert!(!stderr.contains("s3cret") && !stderr.contains("t0ken"), "{stderr}");
    }
}

#[test]
fn a_download_goes_through_the_proxy_that_curl_would_use() {
    let bench = Bench::new();
    let (server, direct) = serve(&[manifest()]);
    let (proxy, proxied) = serve(&[manifest()]);
    let proxy = format!("http://me:pw@{proxy}");
    for (variables, is_proxied) in [
        (&[("http_proxy", &*proxy)][..], true),
        (&[("ALL_PROXY", &proxy)], true),
        (&[("HTTP_PROXY", &proxy)], false),
        (&[("http_proxy", &proxy), ("NO_PROXY", "127.0.0.0/8")], false),
    ] {
        let mut command = bench.kubesettle(&format!("status --local -f http://{server}/a.yaml"));
        Invocation::start(command.envs(variables.iter().copied())).exits(0);
        let head = if is_proxied { proxied.try_recv() } else { direct.try_recv() }.unwrap();
        let target = if is_proxied { format!("http://{server}/a.yaml") } else { "/a.yaml".to_owned() };
        assert!(head.starts_with(&format!("GET {target} ")), "{head}");
        assert_eq!(head.contains("proxy-authorization: Basic"), is_proxied, "{head}");
    }
}

#[test]
fn a_zarf_wait_for_a_url_needs_its_very_code_and_replays_without_its_secrets() {
    let bench = Bench::new();
    let (server, heads) = serve(&[answer("204 No Content", ""), redirect("/up"), answer("200 OK", "")]);
    let address = format!("me:s3cret@{server}/###ZARF_VAR_KEY###?token=t0ken");
    bench.package_waiting_for(json!({"protocol": "http", "address": address}), 300);
    let printed = bench.run("wait --zarf . --record run.jsonl").says("204 No Content, but 200 is expected").exits(0);
    assert!(heads.recv().unwrap().starts_with("GET /path-secret?token=t0ken "));
    assert_eq!(heads.try_iter().count(), 2);
    assert_eq!(bench.run("replay run.jsonl").says("204 No Content").exits(0).stdout, printed.stdout);
    let all = [printed.stdout, printed.stderr, bench.read("run.jsonl")].concat();
    assert!(["s3cret", "t0ken", "path-secret"].iter().all(|secret| !all.contains(secret)), "{all}");
}

#[test]
fn a_zarf_wait_for_a_port_times_out_until_something_listens() {
    let bench = Bench::new();
    // The port is ours on one loopback address, so no other test takes it on the next.
    let reserved = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("127.0.0.3:{}", reserved.local_addr().unwrap().port());
    bench.package_waiting_for(json!({"protocol": "tcp", "address": address}), 1);
    let cause = format!("step web/after[0]: tcp://{address} is not ready");
    bench.run("wait --zarf . --record run.jsonl").exits(3).error_has(&cause);
    bench.run("replay run.jsonl").exits(3).error_has(&cause);

    bench.package_waiting_for(json!({"protocol": "tcp", "address": address}), 300);
    let mut run = bench.run("wait --zarf .");
    run.says("Connection refused");
    let _listener = TcpListener::bind(address).unwrap();
    run.exits(0);
}

#[test]
fn https_goes_by_the_systems_certificates_and_not_by_the_clusters() {
    let bench = Bench::new();
    let cluster = CLUSTER.kubeconfig_for(json!({}))["clusters"][0]["cluster"].clone();
    let address = format!("{}/livez", cluster["server"].as_str().unwrap().trim_start_matches("https://"));
    bench.package_waiting_for(json!({"protocol": "https", "address": address}), 300);
    bench.run("wait --zarf .").says("certificate");

    let authority = cluster["certificate-authority"].as_str().unwrap();
    Invocation::start(bench.kubesettle("wait --zarf .").env("SSL_CERT_FILE", authority)).exits(0);
}
