//! The guides: one topic a page. Start with the [`tutorial`], or with [`from_cuda`] if you know
//! CUDA.
//!
//! These are the pages of the repository's `docs` folder, where their pictures are drawn too. The
//! module exists only in the documentation, and its Rust blocks are doctests.

macro_rules! pages {
    ($($name:ident = $file:literal,)*) => {$(
        #[doc = include_str!(concat!("../docs/", $file))]
        // The pages link to each other by file name. Here each page is a folder, and the
        // repository's other files are absent.
        #[doc = r#"
<script>
for (const link of document.querySelectorAll('.docblock a[href*=".md"]:not([href^="http"])')) {
    const [, page, part] = link.getAttribute("href").match(/^([\w.-]+)\.md(.*)/) ?? [];
    if (page) link.href = `../${page.replace(/\W/g, "_").toLowerCase()}/index.html${part}`;
    else link.removeAttribute("href");
}
</script>"#]
        pub mod $name {}
    )*};
}

pages! {
    architecture = "architecture.md",
    ascend_c = "ascend-c.md",
    c_api = "c-api.md",
    events = "events.md",
    failures = "failures.md",
    from_cuda = "from-cuda.md",
    graphs = "graphs.md",
    hardware = "hardware.md",
    kernels = "kernels.md",
    loading = "loading.md",
    memory = "memory.md",
    models = "models.md",
    operators = "operators.md",
    performance = "performance.md",
    products = "products.md",
    releases = "releases.md",
    safety = "safety.md",
    troubleshooting = "troubleshooting.md",
    tutorial = "tutorial.md",
    tutorial_zh_cn = "tutorial.zh-CN.md",
}
