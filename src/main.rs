// musl's own allocator makes a call five times slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    function_kubernetes_cluster::main()
}
