#if canImport(FoundationNetworking)
  import Foundation

  /// The stored properties of a class, from the metadata that `Mirror` reads.
  ///
  /// A `Mirror` costs more than a whole request should, and cannot write. So each field is found once, and is used
  /// only if both its name and its type are as expected.
  struct FieldTable<Owner: AnyObject> {
    private var fields: [String: (offset: Int, type: Any.Type)] = [:]

    init(_ type: Any.Type = Owner.self) {
      for index in 0..<reflectedFieldCount(type) {
        var metadata: ReflectedField = ReflectedField()
        let fieldType: Any.Type = reflectedFieldType(type, index, &metadata)
        defer { metadata.free?(metadata.name) }
        guard let name = metadata.name, metadata.isStrong else { continue }
        fields[String(cString: name)] = (reflectedFieldOffset(type, index), fieldType)
      }
    }

    func field<Value>(_ name: String) throws -> PrivateField<Owner, Value> {
      guard let found = fields[name], found.type == Value.self else { throw Self.changed(name) }
      return PrivateField(offset: found.offset)
    }

    /// For a field whose type is private too.
    func opaqueField(_ name: String) throws -> OpaqueField<Owner> {
      guard let found = fields[name] else { throw Self.changed(name) }
      return OpaqueField(offset: found.offset, type: found.type)
    }

    static func changed(_ name: String) -> URLError {
      URLError(
        .unknown,
        """
        This version of Foundation has changed \(Owner.self).\(name), which LocalResources needs on Linux. Update \
        LocalResources, or use FixtureService.data(for:), which needs no URLSession.
        """, problem: .badFixture)
    }
  }

  struct PrivateField<Owner: AnyObject, Value>: Sendable {
    fileprivate let offset: Int

    subscript(owner: Owner) -> Value {
      get { withExtendedLifetime(owner) { address(in: owner).pointee } }
      nonmutating set { withExtendedLifetime(owner) { address(in: owner).pointee = newValue } }
    }

    private func address(in owner: Owner) -> UnsafeMutablePointer<Value> {
      (Unmanaged.passUnretained(owner).toOpaque() + offset).assumingMemoryBound(to: Value.self)
    }
  }

  struct OpaqueField<Owner: AnyObject>: Sendable {
    fileprivate let offset: Int
    let type: Any.Type

    subscript(owner: Owner) -> Any {
      func read<Value>(_: Value.Type) -> Any { PrivateField<Owner, Value>(offset: offset)[owner] }
      return _openExistential(type, do: read)
    }

    /// Returns false, and writes nothing, if `value` is of another type.
    func replace(in owner: Owner, with value: Any) -> Bool {
      func write<Value>(_: Value.Type) -> Bool {
        guard let value = value as? Value else { return false }
        PrivateField<Owner, Value>(offset: offset)[owner] = value
        return true
      }
      return _openExistential(type, do: write)
    }
  }

  /// Laid out as the runtime's `_FieldReflectionMetadata`.
  private struct ReflectedField {
    var name: UnsafePointer<CChar>?
    var free: (@convention(c) (UnsafePointer<CChar>?) -> Void)?
    var isStrong: Bool = false
    var isVar: Bool = false
  }

  @_silgen_name("swift_reflectionMirror_recursiveCount")
  private func reflectedFieldCount(_ type: Any.Type) -> Int

  @_silgen_name("swift_reflectionMirror_recursiveChildMetadata")
  private func reflectedFieldType(_ type: Any.Type, _ index: Int, _ metadata: UnsafeMutablePointer<ReflectedField>)
    -> Any.Type

  @_silgen_name("swift_reflectionMirror_recursiveChildOffset")
  private func reflectedFieldOffset(_ type: Any.Type, _ index: Int) -> Int
#endif
