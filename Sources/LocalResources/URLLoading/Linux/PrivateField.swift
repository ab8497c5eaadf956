#if canImport(FoundationNetworking)
  import Foundation

  /// The stored properties of a type, from the metadata that `Mirror` reads.
  ///
  /// A `Mirror` costs more than a whole request should, and cannot write. So each field is found once, and is used
  /// only if both its name and its type are as expected.
  struct FieldTable<Owner> {
    private var fields: [String: (offset: Int, type: Any.Type)] = [:]
    private let hidden: Set<PrivateName>

    init(_ type: Any.Type = Owner.self, hiding hidden: Set<PrivateName> = []) {
      self.hidden = hidden
      for index in 0..<reflectedFieldCount(type) {
        var metadata = ReflectedField()
        let fieldType: Any.Type = reflectedFieldType(type, index, &metadata)
        defer { metadata.free?(metadata.name) }
        guard let name = metadata.name, metadata.isStrong else { continue }
        fields[String(cString: name)] = (reflectedFieldOffset(type, index), fieldType)
      }
    }

    func field<Value>(_ name: PrivateName) throws -> PrivateField<Owner, Value> {
      let found: OpaqueField<Owner> = try opaqueField(name)
      guard found.type == Value.self else { throw name.absence }
      return PrivateField(offset: found.offset)
    }

    /// For a field whose type is private too.
    func opaqueField(_ name: PrivateName) throws -> OpaqueField<Owner> {
      guard let found = fields[name.word], !hidden.contains(name) else { throw name.absence }
      return OpaqueField(offset: found.offset, type: found.type)
    }
  }

  struct PrivateField<Owner, Value>: Sendable {
    fileprivate let offset: Int
  }

  extension PrivateField where Owner == URLRequest, Value == Bool {
    subscript(owner: Owner) -> Value { withUnsafeBytes(of: owner) { $0.load(fromByteOffset: offset, as: Value.self) } }
  }

  extension PrivateField where Owner: AnyObject {

    subscript(owner: Owner) -> Value {
      get { withExtendedLifetime(owner) { address(in: owner).pointee } }
      nonmutating set { withExtendedLifetime(owner) { address(in: owner).pointee = newValue } }
    }

    private func address(in owner: Owner) -> UnsafeMutablePointer<Value> {
      (Unmanaged.passUnretained(owner).toOpaque() + offset).assumingMemoryBound(to: Value.self)
    }
  }

  struct OpaqueField<Owner>: Sendable {
    fileprivate let offset: Int
    let type: Any.Type
  }

  extension OpaqueField where Owner: AnyObject {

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
