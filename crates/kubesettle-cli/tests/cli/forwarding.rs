//! `port-forward`. A simulated pod answers with its image, its port and the request.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::Stage::{Start, Stop};
use testkit::{PortFault, port_annotation};

use crate::support::manifests::{Edit, deployment, pod, service, template};
use crate::support::{Bench, Invocation, until};

impl Bench<'_> {
    /// With `-o name` the addresses are among the lines of progress.
    pub fn forward(&self, arguments: &str) -> (Invocation, SocketAddr) {
        let mut run = self.run(&format!("port-forward {arguments} -o name"));
        let line = run.line_with("Forwarding from 127.0.0.1:");
        (run, line.split(' ').nth(2).unwrap().parse().unwrap())
    }
}

fn send(address: SocketAddr, request: &str) -> TcpStream {
    let mut connection = TcpStream::connect(address).unwrap();
    connection.write_all(request.as_bytes()).unwrap();
    connection
}

/// Empty if there is no reply.
fn reply(mut connection: TcpStream) -> String {
    let mut reply = String::new();
    let _ = connection.read_to_string(&mut reply);
    reply
}

pub fn ask(address: SocketAddr, request: &str) -> String {
    reply(send(address, request))
}

fn named_port(image: &str) -> Value {
    template(image).with("spec/containers/0/ports", json!([{"name": "http", "containerPort": 9000}]))
}

#[test]
fn connections_stay_with_the_old_pod_until_a_new_one_is_ready() {
    for (object, port) in [("service/web", "8080"), ("deployment/web", "http")] {
        let bench = Bench::new();
        bench
            .apply(&[
                &deployment(named_port("v1").held_at(Stop)),
                &service("web").with("spec/ports/0/targetPort", "http"),
            ])
            .exits(0);
        let (mut tunnel, address) = bench.forward(&format!("{object} :{port}"));
        let mut update = bench.apply(&[&deployment(named_port("v2").held_at(Start))]);
        update.says("container app is not ready");
        assert_eq!(ask(address, "ping"), "v1:9000 ping");
        bench.release(Start);
        tunnel.says("new connections go to pod");
        assert_eq!((ask(address, "ping"), bench.pods().len()), ("v2:9000 ping".to_owned(), 2));
        bench.release(Stop);
        update.exits(0);
        assert!(!tunnel.signal(Signal::INT).exits(130).stderr.contains("error"));
    }
}

#[test]
fn a_refused_connection_is_tried_on_another_pod_but_one_that_a_healthy_pod_drops_is_not() {
    let bench = Bench::new();
    let first = pod("a", template("v1").scripted(port_annotation(PortFault::Refuse)));
    let second = pod("b", template("v2"));
    bench.apply(&[&first, &second, &service("web")]).exits(0);
    let (mut tunnel, address) = bench.forward("svc/web :8080");
    assert_eq!(ask(address, "ping"), "v2:8080 ping");
    bench.patch(&first, json!({}).scripted(port_annotation(PortFault::Drop)));
    assert_eq!(ask(address, "pay"), "");
    let stderr = tunnel.says("pod a: it closed the connection with no reply").signal(Signal::TERM).exits(143).stderr;
    assert!(!stderr.contains("nothing listens"), "{stderr}");
}

#[test]
fn a_request_that_a_stopping_pod_has_received_is_not_sent_to_another() {
    let bench = Bench::new();
    let first = pod("a", template("v1").scripted(port_annotation(PortFault::Drop)).held_at(Stop));
    bench.apply(&[&first, &pod("b", template("v2")), &service("web")]).exits(0);
    let (mut tunnel, address) = bench.forward("svc/web :8080");
    // The pod takes the connection before it leaves, and the request only afterwards.
    let mut connection = TcpStream::connect(address).unwrap();
    assert_eq!(ask(address, "ping"), "");
    bench.delete(&first);
    tunnel.says("new connections go to pod b");
    connection.write_all(b"pay").unwrap();
    assert_eq!(reply(connection), "");
    assert_eq!(ask(address, "ping"), "v2:8080 ping");
}

#[test]
fn a_connection_waits_while_there_is_no_pod() {
    let bench = Bench::new();
    let first = pod("a", template("v1"));
    bench.apply(&[&first, &service("web")]).exits(0);
    let (mut tunnel, address) = bench.forward("svc/web :8080");
    bench.delete(&first);
    tunnel.says("no pod is ready");
    let waiting = send(address, "ping");
    bench.create(&pod("b", template("v2")));
    assert_eq!(reply(waiting), "v2:8080 ping");
}

#[test]
fn a_command_runs_while_the_tunnel_is_up_and_gives_its_exit_code() {
    let bench = Bench::new();
    let only = pod("only", template("v1"));
    bench.apply(&[&only]).exits(0);
    let run = |command: &[&str]| {
        let words = format!("port-forward -n {} only :80 --", bench.namespace);
        Invocation::start(bench.kubesettle(&words).args(command))
    };
    let printed = run(&["/bin/sh", "-c", "echo 127.0.0.1:$KUBESETTLE_PORT; exit 7"]).exits(7);
    assert!(printed.stderr.contains(&format!("Forwarding from {} -> 80", printed.stdout.trim())), "{}", printed.stderr);
    run(&["/absent"]).exits(127).error_has("cannot run /absent");
    let endless = ["/bin/sh", "-c", "echo begun >&2; exec /bin/sleep 1000"];
    run(&endless).says("begun").signal(Signal::TERM).exits(143);

    let mut cut_short = run(&endless);
    cut_short.says("begun");
    bench.delete(&only);
    cut_short.exits(1).error_has("pod/only: it was deleted");
}

#[test]
fn it_prints_kubectls_line_and_says_why_it_cannot_begin() {
    let mut bench = Bench::new();
    bench.apply(&[&pod("only", template("v1")), &service("web")]).exits(0);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    bench
        .run(&format!("port-forward pod/only {port}:80"))
        .exits(1)
        .error_has(&format!("cannot listen on 127.0.0.1:{port}"));
    bench.run("port-forward service/web 81").exits(1).error_has("it has no TCP port 81");
    bench.run("port-forward configmap/a 80").exits(2).error_has("has no pods to forward to");

    // The port is ours on one loopback address, so no other test takes it on the next.
    let mut run = bench.run(&format!("port-forward service/web {port}:8080 --address 127.0.0.2"));
    until("it listens", || {
        TcpStream::connect(("127.0.0.2", port)).is_ok_and(|mut it| it.write_all(b"a").is_ok() && !reply(it).is_empty())
    });
    run.signal(Signal::INT).exits(130).results(&[&format!("Forwarding from 127.0.0.2:{port} -> 8080")]);

    let token = bench.token(&["pods"]);
    bench.log_in_with(json!({"token": token}));
    bench.run("port-forward pod/only :80").exits(4).error_has("pods/portforward");
}
