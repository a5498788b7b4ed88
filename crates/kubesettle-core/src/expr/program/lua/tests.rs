use super::Script;
use crate::expr::program::EvalError;
use crate::json::json;
use crate::tests::fixtures::START;

fn run(source: &str) -> Result<String, EvalError> {
    let object =
        json!({"spec": {"replicas": 3, "none": null, "list": ["a", null, "b"]}, "status": {"note": "a=1, b=2"}});
    Script::compile(source).unwrap().run(&object, START).map(|health| health.message)
}

#[test]
fn it_has_what_argo_cd_has() {
    for (expression, expected) in [
        ("obj.spec.replicas .. ' of ' .. obj.spec.replicas / 2", "3 of 1.5"),
        ("tostring(obj.spec.none) .. #obj.spec.list .. table.getn(obj.spec.list)", "nil22"),
        ("table.concat({unpack(obj.spec.list)}, '+')", "a+b"),
        ("string.format('%d%% %v %t', 3, 'v', true)", "3% v true"),
        ("obj.status.note:gsub('(%a)=(%d)', '%2%1')", "1a, 2b"),
        ("obj.status.note:match('=(%d)', 3) .. obj.status.note:find(',', 1, true) .. ('^a'):gmatch('^a')()", "24^a"),
        ("(function(t) table.sort(t, function(a, b) return a > b end) return t[1] end)({1, 3, 2})", "3"),
        ("select(2, pcall(error, 'caught'))", "caught"),
        ("os.time() .. ' ' .. require('os').date('!%Y-%m-%dT%H:%M:%SZ')", "1900000000 2030-03-17T17:46:40Z"),
        ("os.time(os.date('*t')) - os.time({year = 2030, month = 2, day = 45, hour = 17, min = 46})", "40"),
    ] {
        assert_eq!(run(&format!("goto on\n::on::\nreturn {{message = ({expression})}}")).unwrap(), expected);
    }
}

#[test]
fn it_has_no_way_out() {
    let names = "io dofile loadfile load loadstring package debug coroutine setmetatable getmetatable collectgarbage xpcall \
        os.execute os.getenv os.remove os.exit string.dump ('').dump _G.io";
    for name in names.split(' ') {
        assert_eq!(run(&format!("return {{message = type({name})}}")).unwrap(), "nil", "{name}");
    }
    assert_eq!(run("require('io')"), Err(EvalError::Error("line 1: there is no module io".to_owned())));
    assert!(Script::compile("\x1bLua").is_err());
}

#[test]
fn nothing_is_carried_from_one_run_to_the_next() {
    let script = Script::compile(
        "count = (count or 0) + 1 string.x = (string.x or '') .. 'x' return {message = count .. string.x}",
    )
    .unwrap();
    assert_eq!([(); 2].map(|()| script.run(&json!({}), START).unwrap().message), ["1x", "1x"]);
}

#[test]
fn it_cannot_get_past_the_limits() {
    for source in [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "local s = 'x' while true do s = s .. s end",
        "local t = {} for i = 1, 1e9 do t[i] = {i} end",
        "return {message = ('x'):rep(6e7)}",
        "return {message = (''):rep(2e9)}",
        "('a'):rep(200):find('.-.-.-.-.-.-.-.-b')",
        "('a'):rep(200):gsub('a*a*a*a*a*a*a*b', '')",
        "for _ in ('a'):rep(200):gmatch('(a*)(a*)(a*)(a*)(a*)b') do end",
        "('a'):rep(2e6):find(('a'):rep(1e6) .. 'b', 1, true)",
        "('a'):rep(2e6):find(('a'):rep(1e6) .. 'b')",
        "('x' .. ('a'):rep(60)):find('^%f[^x]' .. ('a*'):rep(30) .. 'b', 2)",
        "('a'):rep(5e4):gsub('', ('%0'):rep(2e4))",
        &format!(
            "table.insert({{{}}}, 1, 1)",
            (0..30).rev().map(|power| format!("[{}] = 1,", 1 << power)).collect::<String>()
        ),
        "local a, b = ('a'):rep(4e6), ('a'):rep(4e6) while a <= b do end",
    ] {
        assert_eq!(run(source), Err(EvalError::Overrun), "{source}");
    }
}

#[test]
fn an_error_has_its_line() {
    let error = Script::compile("hs = {}\nif x then\nreturn hs hs").unwrap_err();
    assert_eq!((error.line, &*error.message), (3, "'end' expected (to close 'if' at line 2) near 'hs'"));
    for (source, expected) in [
        ("\nreturn obj.data.key", "line 2: attempt to index field 'data' (a nil value)"),
        ("return 'Healthy'", "it returns a string, and not a table"),
        ("return {status = {}}", "its status is not text"),
    ] {
        assert_eq!(run(source), Err(EvalError::Error(expected.to_owned())));
    }
    assert!(run("local function f() return 1 + f() end f()").is_err());
}
