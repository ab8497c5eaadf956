// On Linux URLSession lives in a module of its own. Passing it on lets one import serve on every platform.
#if canImport(FoundationNetworking)
  @_exported import FoundationNetworking
#endif
