mod cli;

/// A fit frees and takes buffers of megabytes at every step, which the system's allocator would
/// hand back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Past a limit on file size, a write should fail like any other, and not end the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    cli::main()
}
