# The SHA-256 of each chart version that the catalog serves, as an uncompressed archive.
# A line never changes or goes once Chandler has been released with it.
postgres-1.0.0: c2ab9f935189264c94f9a1c81c500e7548b7892816dd90a8e7b43ea53157ffe1
postgres-1.1.0: ee4c97d24112c3489a3c2590333678b44c31eb7bf64d87fbee35d7ba92d48e48
redis-1.0.0: 32edf73210b167cf96d62e8eb7e148a75b1cd25070394dc4dbcee081e0904505
redis-1.1.0: 651bb901ebb26b4de8e73747ef93d021ca7e842559ad3cd2d790bef32a4b0fe7
tenant-1.0.0: 9a4a7dca769fd69d6f47efd606e5c4ee236ff102dcbb29d4dd61bf417678c50d
