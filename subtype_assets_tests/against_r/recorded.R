# `keep` collects simulated inputs and R's answers; `write_kept` writes them, one to a line.
kept <- list()
keep <- function(name, values) {
  if (is.data.frame(values)) values <- as.matrix(values)
  kept[[name]] <<- jsonlite::toJSON(unname(values), digits = I(11), na = "null")
}
write_kept <- function(path, packages) {
  versions <- sapply(packages, function(name) format(packageVersion(name)))
  keep("made_with", paste(packages, versions))
  writeLines(c("{", paste0('"', names(kept), '": ', kept, collapse = ",\n"), "}"), path)
}
