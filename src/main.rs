mod cli;

/// A fit frees and takes buffers of megabytes at every step, which the system's allocator would
/// hand back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
