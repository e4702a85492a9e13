# The SHA-256 of each chart version that the catalog serves, as an uncompressed archive.
# A line never changes or goes once Chandler has been released with it.
postgres-1.0.0: c2ab9f935189264c94f9a1c81c500e7548b7892816dd90a8e7b43ea53157ffe1
postgres-1.1.0: b68fa8539228658d18e784fd90626b62e1394b8b8e87579cc5ba82009dd0f8c6
postgres-1.2.0: 74d0f5b59bdfb69d600a8ba8f917ef55f3f98a8db56f697e4b83f31aa53f4066
redis-1.0.0: 32edf73210b167cf96d62e8eb7e148a75b1cd25070394dc4dbcee081e0904505
redis-1.1.0: b712b55b3789a5e1b5566da586c2efd6d0107d71828a79ed51d5634cf076dac2
redis-1.2.0: 1b6c3613486552e35a78954200f08fb887a94cfd4a19319e60486e781cf91d8d
tenant-1.0.0: 9a4a7dca769fd69d6f47efd606e5c4ee236ff102dcbb29d4dd61bf417678c50d
