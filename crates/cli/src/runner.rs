//! A session as the flags describe it, which runs statements and prints what they give.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use osmia::{Session, Statement};

use crate::arguments::{Catalog, Format, Script};
use crate::terminal::{self, say};
use crate::{Failure, interrupt, print, progress};

/// In the home folder.
const RC_FILE: &str = ".osmiarc";

pub struct Runner {
    /// The shell's completer shares it.
    pub session: Rc<RefCell<Session>>,
    pub format: Format,
    pub is_silent: bool,
    pub shows_summary: bool,
}

impl Runner {
    /// Runs the rc file, then applies the flags, which so override it, and then runs each `-i` file.
    pub fn start(script: &Script, out: &mut dyn Write) -> Result<Self, Failure> {
        let mut runner = Self {
            session: Rc::new(RefCell::new(open(script)?)),
            format: script.format.unwrap_or(if io::stdout().is_terminal() { Format::Table } else { Format::Tsv }),
            is_silent: true,
            shows_summary: false,
        };
        interrupt::listen(runner.session.borrow().monitor())?;
        if let Some(file) = dirs::home_dir().map(|home| home.join(RC_FILE)).filter(|rc| !script.no_rc && rc.exists()) {
            // Its rows would turn up in the output of every script.
            runner.run_file(&file, &mut io::sink())?;
        }
        runner.is_silent = script.silent;
        for (key, value) in &script.hivevar {
            runner.session.borrow_mut().set(&format!("hivevar:{key}"), value)?;
        }
        for (key, value) in &script.hiveconf {
            runner.session.borrow_mut().set(key, value)?;
        }
        if let Some(database) = &script.database {
            runner.run(&format!("USE {}", backquote(database)), out)?;
        }
        script.init.iter().try_for_each(|file| runner.run_file(file, out))?;
        Ok(runner)
    }

    pub fn run_file(&mut self, file: &Path, out: &mut dyn Write) -> Result<(), Failure> {
        self.run(&read_script(file)?, out).map_err(|error| format!("{}: {error}", file.display()).into())
    }

    /// Stops at the first statement that fails. A reader that has gone ends only the query that it was reading.
    pub fn run(&mut self, text: &str, out: &mut dyn Write) -> Result<(), Failure> {
        Statement::split(text).iter().try_for_each(|statement| match self.run_one(statement, out) {
            Err(error) if terminal::is_closed_pipe(&error) => Ok(()),
            result => result,
        })
    }

    fn run_one(&self, statement: &Statement, out: &mut dyn Write) -> Result<(), Failure> {
        interrupt::check()?;
        let mut session = self.session.borrow_mut();
        let (monitor, started) = (session.monitor(), Instant::now());
        let mut work = || -> Result<Option<u64>, Failure> {
            let mut output = session.execute(statement)?;
            let tsv_header = session.setting("hive.cli.print.header") == Some("true");
            let printed = print::print(&mut output, self.format, tsv_header, out);
            for message in output.take_messages().iter().filter(|message| message.is_warning() || !self.is_silent) {
                say(if message.is_warning() { "warning" } else { "note" }, &message.to_string());
            }
            printed
        };
        let rows = if self.is_silent { work() } else { progress::with_bar(&monitor, work) }?;
        if self.shows_summary {
            terminal::tell(&progress::summary(rows, monitor.progress(), started.elapsed()));
        }
        Ok(())
    }
}

fn open(script: &Script) -> Result<Session, Failure> {
    let default_folder = || dirs::data_dir().map(|data| data.join("osmia")).ok_or("there is no home folder");
    let mut session = match &script.catalog {
        Some(Catalog::Folder(folder)) => Session::new(folder),
        Some(Catalog::Metastore(address)) => Session::new(default_folder()?).with_metastore(address)?,
        None => Session::new(default_folder().map_err(|cause| format!("{cause}; give --catalog"))?),
    };
    session = session.with_threads(script.threads.count()).with_read_only(script.read_only);
    if let Some(bytes) = script.memory_limit {
        session = session.with_memory_limit(bytes);
        crate::memory::guard(session.monitor(), bytes);
    }
    #[cfg(feature = "cluster")]
    if let Some(scheduler) = &script.cluster {
        session = osmia::cluster::connect(session, scheduler)?;
    }
    Ok(session)
}

pub fn read_script(file: &Path) -> Result<String, String> {
    std::fs::read_to_string(file).map_err(|error| format!("{}: {error}", file.display()))
}

pub fn backquote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
