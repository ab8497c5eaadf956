// On Linux URLError and URLRequest live in a module of their own. Passing it on lets one import serve everywhere.
#if canImport(FoundationNetworking)
  @_exported import FoundationNetworking
#endif
