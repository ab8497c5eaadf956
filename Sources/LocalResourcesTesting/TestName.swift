import Foundation

#if canImport(Testing) && compiler(>=6.1)
  import Testing
#endif

extension TestIdentity {
  /// - Parameter name: XCTest's `-[Suite test]` or `Suite.test`.
  convenience init(xcTest name: String, in suite: AnyClass) {
    let path = name.split { !$0.isLetter && !$0.isNumber && $0 != "_" }.suffix(2)
    let method = path.last ?? ""
    let type = String(reflecting: suite)
    self.init(
      id: "\(type).\(method)", module: type.cut(at: ".").head, filter: "\\." + path.joined(separator: "/") + "$"
    ) {
      path.joined(separator: ".")
    }
  }

  #if canImport(Testing) && compiler(>=6.1)
    convenience init(_ test: Test, _ testCase: Test.Case?) {
      let path = test.id.nameComponents.map { NSRegularExpression.escapedPattern(for: $0) }.joined(separator: "/")
      self.init(
        id: "\(test.id)", module: test.id.moduleName, filter: "\\." + path,
        isOneOfSeveralCases: testCase?.isParameterized == true
      ) {
        try TestName.of(test, testCase)
      }
    }
  #endif
}

/// What a test's own recordings are filed under: `Suite.test`, the same in every run and on every platform.
private enum TestName {
  #if canImport(Testing) && compiler(>=6.1)
    static func of(_ test: Test, _ testCase: Test.Case?) throws -> String {
      var path = test.id.nameComponents.map { $0.hasSuffix("()") ? String($0.dropLast(2)) : $0 }
      if path.count == 1 { path.insert(String(test.sourceLocation.fileName.prefix { $0 != "." }), at: 0) }
      let name = path.joined(separator: ".")
      guard let testCase, testCase.isParameterized else { return name }
      guard let values = arguments(in: testCase, depth: 0), !values.isEmpty else {
        throw FixtureError(
          "This version of Swift Testing hides the arguments of \(name), so its cases cannot be recorded apart. "
            + "Update LocalResources, or give the test a `folder:` whose recordings are shared.")
      }
      return name.cut(at: "(").head + "(" + values.map { describe($0, depth: 0) }.joined(separator: ", ") + ")"
    }

    /// No public API shows a case's arguments.
    private static func arguments(in value: Any, depth: Int) -> [Any]? {
      for (label, child) in Mirror(reflecting: value).children {
        if label == "arguments" {
          return Mirror(reflecting: child).children.compactMap { Mirror(reflecting: $0.value).descendant("value") }
        }
        if depth < 3, let found = arguments(in: child, depth: depth + 1) { return found }
      }
      return nil
    }

    /// Unlike a plain description, it does not depend on the order of a set or a dictionary, or on an address.
    private static func describe(_ value: Any, depth: Int) -> String {
      let mirror = Mirror(reflecting: value)
      let isUnordered = mirror.displayStyle == .set || mirror.displayStyle == .dictionary
      let isCollection = isUnordered || mirror.displayStyle == .collection || mirror.displayStyle == .optional
      if let custom = value as? any CustomTestStringConvertible, !isCollection, !(value is String) {
        return custom.testDescription
      }
      guard depth < 8, !mirror.children.isEmpty, isCollection || !(value is any CustomStringConvertible) else {
        return "\(value)".replacingOccurrences(
          of: #"\(unknown context at \$[0-9a-f]+\)"#, with: "", options: .regularExpression)
      }
      let parts = mirror.children.map {
        (mirror.displayStyle == .enum ? $0.label ?? "" : "") + describe($0.value, depth: depth + 1)
      }
      return "[" + (isUnordered ? parts.sorted() : parts).joined(separator: ", ") + "]"
    }
  #endif
}
