extension Command {
  /// Parsing, help and completions all come from this table.
  static let all: [Command] = [
    .add, .sync, .update, .verify, .remove, .unlock, .prune, .mirror, .cache, .list, .which, .importHAR, .serve,
    .completions,
  ]
}
