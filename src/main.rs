fn main() -> std::process::ExitCode {
    function_kubernetes_cluster::main()
}
