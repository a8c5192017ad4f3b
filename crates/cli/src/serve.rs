//! `howdah serve`: starts the web console.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches, Parser};
use howdah_console::{FileText, Host, Settings, Stream};
use howdah_core::Result;
use howdah_store::{FileStatus, Files};

use crate::example::EXAMPLES;
use crate::fs::text::Text;
use crate::{Global, version};

/// Serve the web console and its REST API
#[derive(Parser)]
#[command(after_help = "HOWDAH_TOKEN sets the token. Without it, each start makes a new one.")]
pub struct Arguments {
    /// The port to listen on; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 8642)]
    port: u16,
    /// A directory, or a URI such as s3a://bucket/dir, whose files the console may read and change; may be repeated
    #[arg(long = "root", value_name = "DIR", default_value = ".")]
    roots: Vec<PathBuf>,
    /// The address at which your reverse proxy offers the console to others
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// The address to listen on, for a proxy on another machine
    #[arg(long, value_name = "IP", requires = "public_url")]
    bind: Option<IpAddr>,
    /// How many jobs run at once
    #[arg(long, value_name = "N", default_value = "2")]
    parallel: NonZeroUsize,
    /// How many more may wait
    #[arg(long, value_name = "N", default_value = "200")]
    queue: NonZeroUsize,
    /// The largest file that may be uploaded
    #[arg(long, value_name = "SIZE", default_value = "4g", value_parser = size)]
    upload_limit: u64,
    /// Be the parent of the run in this directory. The console starts these processes itself.
    #[arg(long, hide = true)]
    supervise: Option<PathBuf>,
}

fn size(text: &str) -> Result<u64, &'static str> {
    howdah_core::conf::parse_size(text).ok_or("expected a size such as 500m or 4g")
}

/// Runs the command.
pub fn run(global: &Global, matches: &ArgMatches) -> Result<ExitCode> {
    let arguments = Arguments::from_arg_matches(matches)?;
    if let Some(dir) = arguments.supervise {
        howdah_console::supervise(dir)?;
        return Ok(ExitCode::SUCCESS);
    }
    // Planning would log a line for each preview.
    if log::max_level() == log::LevelFilter::Info {
        log::set_max_level(log::LevelFilter::Warn);
    }
    let settings = Settings {
        conf: global.configuration()?,
        config_dir: global.config.clone(),
        address: SocketAddr::new(arguments.bind.unwrap_or(Ipv4Addr::LOCALHOST.into()), arguments.port),
        public_url: arguments.public_url,
        roots: arguments.roots,
        parallel: arguments.parallel,
        queue: arguments.queue,
        upload_limit: arguments.upload_limit,
    };
    let mut examples = Vec::new();
    for example in &EXAMPLES {
        examples.push(howdah_console::Example { name: example.name, usage: example.usage, about: example.about });
    }
    howdah_console::serve(settings, Host { version: version::OWN, examples, decode })?;
    Ok(ExitCode::SUCCESS)
}

fn decode(files: &Files, file: &FileStatus, raw: Stream) -> Result<FileText> {
    let Text { stream, is_decoded, bytes_read } = Text::decode(files, file, raw)?;
    Ok(FileText { stream, is_decoded, bytes_read })
}
