//! Runs the `sh` and `sql` blocks of the manual.
//!
//! A page's blocks run in order, in a folder of their own that holds a copy of `examples`. A page that doesn't
//! create the table `orders` finds it there. A `text` block straight after one is its output: the rows, then the
//! warnings and any error, with `/…/` for the folder. A block that can't run here opens with `sh not-run` or
//! `sql not-run`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::{Ran, Sandbox, repository};

/// Lower bounds, so that a change to the pages or to this file can't turn the test off unseen.
const EXAMPLES_RUN: usize = 15;
const OUTPUTS_COMPARED: usize = 5;

const ORDERS: &str = "CREATE EXTERNAL TABLE orders PARTITIONED BY (dt STRING) STORED BY 'protobuf'
    LOCATION 'examples/orders/data' TBLPROPERTIES ('proto.file' = 'examples/orders/order.proto');
    MSCK REPAIR TABLE orders";
const FROM_SOURCE: &str = "cargo run -p osmia-cli --";
/// These would reach another machine, install something or never end.
const NEVER_RUN: [&str; 7] = ["://", "cargo ", "pip ", "maturin ", "osmia scheduler", "osmia executor", "--cluster"];

struct Example {
    line: usize,
    is_sql: bool,
    code: String,
    output: Option<String>,
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([repository().join("README.md")])
}

fn examples(page: &str) -> Vec<Example> {
    let mut found: Vec<Example> = Vec::new();
    let mut follows_example = false;
    let mut lines = page.lines().map(str::trim_end).zip(1..);
    while let Some((text, line)) = lines.next() {
        let Some(language) = text.trim_start().strip_prefix("```") else {
            follows_example &= text.is_empty();
            continue;
        };
        let body = lines.by_ref().map(|(text, _)| text).take_while(|text| text.trim_start() != "```");
        let body = body.collect::<Vec<_>>().join("\n");
        match language {
            "sh" | "sql" => {
                let code = body.replace(FROM_SOURCE, "osmia");
                found.push(Example { line, is_sql: language == "sql", code, output: None });
            }
            "text" if follows_example => found.last_mut().unwrap().output = Some(body),
            _ => {}
        }
        follows_example = matches!(language, "sh" | "sql");
    }
    found
}

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

fn run(sandbox: &Sandbox, example: &Example) -> Ran {
    if example.is_sql {
        return sandbox.run(&["--format", "table", "-e", &example.code]);
    }
    // A page shows what a terminal does, and there the default format is the table.
    let shows_table = example.output.as_ref().is_some_and(|output| output.starts_with("+-"));
    let format = if shows_table && !example.code.contains("--format") { "--format table" } else { "" };
    let script = format!("osmia() {{ \"$OSMIA\" {format} \"$@\"; }}\n{}", example.code);
    let osmia = sandbox.command(&[]);
    let mut shell = Command::new("bash");
    shell.args(["-euo", "pipefail", "-c", &script]).current_dir(sandbox.path("")).stdin(Stdio::null());
    shell.envs(osmia.get_envs().filter_map(|(key, value)| Some((key, value?)))).env("OSMIA", osmia.get_program());
    sandbox.finish(&mut shell)
}

fn check(sandbox: &Sandbox, example: &Example) -> Result<(), String> {
    if let Some(words) = NEVER_RUN.iter().find(|words| example.code.contains(**words)) {
        return Err(format!("a block with {words:?} has to be marked not-run"));
    }
    let ran = run(sandbox, example);
    let complaints = ran.err.lines().filter(|line| !line.starts_with("note: "));
    let shown: Vec<_> = ran.out.lines().chain(complaints).map(str::trim_end).collect();
    let is_right = match &example.output {
        Some(output) => {
            let shows_error = output.lines().any(|line| line.starts_with("error: "));
            shown.join("\n") == output.replace("/…/", "") && (ran.status != 0) == shows_error
        }
        None => ran.status == 0,
    };
    if is_right { Ok(()) } else { Err(format!("it exits with {} after:\n{}", ran.status, shown.join("\n"))) }
}

#[test]
fn the_examples_give_what_the_pages_show() {
    let (mut count, mut compared, mut failures) = (0, 0, Vec::new());
    for page in pages() {
        let examples = examples(&std::fs::read_to_string(&page).unwrap());
        let sandbox = Sandbox::new();
        copy(&repository().join("examples"), &sandbox.path("examples"));
        if !examples.iter().any(|example| example.code.contains("CREATE EXTERNAL TABLE orders ")) {
            assert_eq!(sandbox.run(&["-e", ORDERS]).status, 0);
        }
        for example in &examples {
            count += 1;
            compared += usize::from(example.output.is_some());
            if let Err(why) = check(&sandbox, example) {
                failures.push(format!("{}:{}: {why}", page.display(), example.line));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(count >= EXAMPLES_RUN && compared >= OUTPUTS_COMPARED, "ran {count} and compared {compared}");
}

#[test]
fn a_wrong_example_is_caught() {
    let page = "```sh\necho a\n```\n\n```text\na\n```\n```sh\necho a\n```\n```text\nb\n```\n\
        ```sh not-run\ntrue\n```\n```text\nb\n```\n```sql\nSELECT nothing\n```\n```sh\nfalse\ntrue\n```\n\
        ```sh\ntrue\n```\nProse.\n```text\nb\n```\n```sh\necho pip install\n```";
    let sandbox = Sandbox::new();
    let verdicts: Vec<_> = examples(page).iter().map(|example| check(&sandbox, example).is_ok()).collect();
    assert_eq!(verdicts, [true, false, false, false, true, false]);
}

#[test]
fn links_lead_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
    };
    let mut count = 0;
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            let is_sound = if wanted.is_empty() {
                target.exists()
            } else {
                std::fs::read_to_string(target).is_ok_and(has_heading)
            };
            assert!(is_sound, "{}: {link}", page.display());
            count += 1;
        }
    }
    assert!(count > 50, "{count}");
}
